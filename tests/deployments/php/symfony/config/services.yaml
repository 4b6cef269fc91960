# manual: services:
