"""What the scripts prove, synthesize and mutate are made of."""
