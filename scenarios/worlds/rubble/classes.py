"""What can lie in the rubble."""

CATEGORIES: dict[str, tuple[str, ...]] = {
    "person": ("standing_person", "sitting_person", "lying_person"),
    "animal": ("dog", "cat"),
    "hazard": ("fire", "barrel", "live_cable"),
    "vehicle": ("car", "truck"),
}
BACKGROUND = "background"
