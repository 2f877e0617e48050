"""From a config file to a checked `Study`."""
