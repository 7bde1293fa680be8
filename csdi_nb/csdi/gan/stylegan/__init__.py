"""The paper's backbone for photographs."""
