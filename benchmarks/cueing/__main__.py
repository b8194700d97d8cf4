"""The cueing study: uncued, masked and gated agents across clutter and cue validity, on paired seeds.

Usage: python -m benchmarks.cueing CIFAR10.npz OUT [--seeds N] [--target CATEGORY] [--false-share SHARE]
           [--clutter SHARE ...] [--wrong-cues SHARE ...]

Half of the test pictures tune the agents, and the other half measure them. The same command resumes.
"""

import argparse
from pathlib import Path

import numpy as np
import yaml

from benchmarks.cueing.tuning import AGENTS, Policy, measure_looks, tune
from exgate.scenarios import plan_sweep, run_sweep
from exgate.scenarios.sweeps.results.wording import shown

CLUTTER = (0, 0.5, 1)
WRONG_CUES = (0, 0.25)
PLACES, TARGETS = 15, 2


def split_pictures(source: Path, out: Path) -> None:
    with np.load(source) as data:
        pictures, labels, names = data["x_test"], data["y_test"], {key: data[key] for key in ("classes", "categories")}
    for start, half in enumerate(("tuning", "study")):
        np.savez(out / f"{half}.npz", x_train=pictures[start::2], y_train=labels[start::2], **names)


def scenario(policies: list[Policy], model: str, target: str) -> dict:
    """`policies` are by clutter and then by agent. An `arm` is an agent and its share of wrong cues."""
    tuned = {name: [getattr(policy, name) for policy in policies] for name in Policy._fields[:-1]}
    own = {name: f"${name}[$policy]" for name in tuned}
    which = "3 * round(2 * $clutter) + (0 if $agent == 'none' else 1 if $agent == 'masked' else 2)"
    return {
        "name": "cueing",
        "parameters": {"arm": "gated 0.00", "agent": "$arm[:-5]", "clutter": 0.5, "policy": which, **tuned},
        "faults": {"wrong_cue": "float($arm[-4:])"},
        "world": {
            "kind": "photos",
            "pictures": "study.npz",
            "places": PLACES,
            "targets": TARGETS,
            "overlaid": "$clutter",
        },
        "perception": {"model": model, "attention": "$agent"},
        "agent": {"prior": TARGETS / PLACES, "correlation": own["correlation"]},
        "rules": [
            {"agent/look-once": {name: own[name] for name in ("clear_below", "most_looks")}},
            {"agent/confirm": {name: own[name] for name in ("report_above", "least_looks")}},
            str(Path(__file__).with_name("rules.yaml")),
        ],
        "facts": [{"goal": {"find": target}}],
        "expect": [{"eventually": {"world.found": {"count": TARGETS}}}, {"never": {"world.false_report": {}}}],
    }


def print_results(summary: dict) -> None:
    against_uncued = {one["variant"]: one for one in summary["comparisons"] if one["key"] == "parameters.arm"}
    names = ("hit_rate", "false_report_rate", "d_prime", "ticks_per_find")
    print("| Clutter | Agent, wrong cues |", *(f"{summary['measures'][name]['title']} |" for name in names), "Ratio |")
    for index, variant in enumerate(summary["variants"]):
        cells = [shown(variant["measures"][name], summary["measures"][name]["is_rate"]) for name in names]
        paired = against_uncued.get(index)
        ratio = shown(paired["ratios"]["ticks_per_find"], False) if paired else "1"
        print("|", " | ".join([*variant["values"].values(), *cells, ratio]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--model", default="cifar10", help="a shipped name, or a folder from OUT")
    parser.add_argument("--target", choices=("vehicles", "animals"), default="vehicles")
    parser.add_argument("--false-share", type=float, default=0.05)
    parser.add_argument("--clutter", type=float, nargs="+", choices=CLUTTER, default=CLUTTER)
    parser.add_argument("--wrong-cues", type=float, nargs="+", default=WRONG_CUES)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    out, target = options.out, options.target
    if not (looks := out / f"looks-{target}.npz").exists():
        out.mkdir(parents=True, exist_ok=True)
        split_pictures(options.pictures, out)
        model = out / options.model if (out / options.model).exists() else options.model
        np.savez(looks, **measure_looks(out / "tuning.npz", model, target))
    table, policies = dict(np.load(looks)), []
    for clutter in CLUTTER:
        for agent in AGENTS:
            policies.append(tune(table, agent, clutter, TARGETS / PLACES, options.false_share))
            print(f"clutter {clutter}, {agent}: {policies[-1]}", flush=True)
    (path := out / f"{target}-{options.false_share}.yaml").write_text(
        yaml.safe_dump(scenario(policies, options.model, target), sort_keys=False)
    )
    arms = ["none 0.00", *(f"{agent} {wrong:.2f}" for wrong in options.wrong_cues for agent in AGENTS[1:])]
    vary = {"parameters.clutter": options.clutter, "parameters.arm": arms}
    print_results(
        run_sweep(
            plan_sweep(path, options.seeds, vary), out / f"{target}-{options.false_share}", workers=options.workers
        )
    )


if __name__ == "__main__":
    main()
