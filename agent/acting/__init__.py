"""From `act` proposals to the actions of a tick."""
