"""Our backbone for photographs."""
