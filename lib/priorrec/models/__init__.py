"""Recommenders, all behind one interface."""
