"""AND/OR search under the mini-bucket heuristic: depth-first, best-first, with look-ahead."""
