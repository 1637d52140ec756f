"""Throughline, a train-network game on a real world map. Scripts start at `game.api`."""
