"""Turns libraries, package trees, .debs and build logs into builds."""
