"""The paper's baselines. Each file holds only what differs from Seq2Seq-att."""
