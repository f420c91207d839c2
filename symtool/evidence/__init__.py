"""Gathers what is known beside the builds, before the reconciler runs."""
