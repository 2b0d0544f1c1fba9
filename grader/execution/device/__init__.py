"""The trusted process that trains graphs on a GPU or a CPU. It never runs student code."""
