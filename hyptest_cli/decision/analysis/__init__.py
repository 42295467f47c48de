"""What else is done with a solution: curves, simulation, and deciding on data."""
