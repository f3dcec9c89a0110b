"""The accounts-payable agent: LangChain's stock agent and middleware, with nothing written for Merehaven."""
