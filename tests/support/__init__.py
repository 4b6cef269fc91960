"""What the tests across languages share: servers, example apps and HTTP."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
