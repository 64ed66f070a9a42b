"""The Markovian pretrained transformer, and language models fine-tuned in the same way."""
