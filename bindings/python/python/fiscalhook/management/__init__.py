"""Django looks here for commands when "fiscalhook" is in INSTALLED_APPS."""
