"""Renders `Result` as text or HTML. The text formats ship in handouts, without jinja2."""
