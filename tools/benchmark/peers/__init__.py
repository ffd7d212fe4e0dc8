"""The same network and optimizer in each peer, written the fastest way that it allows."""
