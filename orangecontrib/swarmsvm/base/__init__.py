"""What every layer uses: settings, limits, storage, monitoring and threads."""
