"""The cards agent: a policy that shows people only the risky few."""
