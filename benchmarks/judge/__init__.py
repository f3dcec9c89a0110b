"""How well a real model, as a judge, agrees with reference ratings."""
