"""The dh addon. share/ is laid out as the Debian package installs it under /usr/share."""
