"""What every service shares: settings, database, events, RPC and telemetry."""
