"""From a change in an archive to its cause: `explain` and `bisect`."""
