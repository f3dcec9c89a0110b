"""The plan-and-execute graph that complaints, restructure and investments share. It imports nothing of Merehaven."""
