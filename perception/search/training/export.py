"""Writes a model's folder again, with a guide's graph in it."""

import shutil
from pathlib import Path

import torch

from exgate.perception.runtime.card import read_card
from exgate.perception.runtime.folder import GUIDE_CARD_FILE, GUIDE_GRAPH_FILE
from exgate.perception.runtime.onnx_network import OnnxGraph
from exgate.perception.search.scenes import Scene
from exgate.perception.search.training.network import GuideNetwork
from exgate.perception.training.export import check_agreement, export_graph
from exgate.perception.training.workspace import MODEL_FILES


@torch.no_grad()
def write_guided(folder: Path, model: Path, network: GuideNetwork, sample: Scene) -> None:
    """All but the guide's card. The `sample` shows that the graph gives the network's answers."""
    for name in set(MODEL_FILES) - {GUIDE_CARD_FILE, GUIDE_GRAPH_FILE}:
        if (model / name).exists():
            shutil.copyfile(model / name, folder / name)
    scene, cues = torch.tensor(sample.squeezed(network.trunk.size))[None], torch.eye(len(read_card(model).categories))
    axes = {name: {0: "settings"} for name in ("cues", "odds", "boxes")}
    inputs = {"scene": scene, "cues": cues[[0, 0, -1]]}
    export_graph(network.cpu().eval(), inputs, ["odds", "boxes"], axes, folder, GUIDE_GRAPH_FILE)
    graph = OnnxGraph(folder, torch.get_num_threads(), "cpu", GUIDE_GRAPH_FILE)
    check_agreement(graph.run(scene=scene.numpy(), cues=cues[-1:].numpy())[0], network(scene, cues[-1:])[0].numpy())
