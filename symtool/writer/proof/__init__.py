"""What the gate shows about a plan before it may be saved."""
