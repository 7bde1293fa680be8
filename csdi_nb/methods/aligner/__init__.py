"""The aligner: tables whose domains hold their populations in unequal shares."""
