"""The signed Merkle tree over the receipts, the format of audit packs, and the verifier."""
