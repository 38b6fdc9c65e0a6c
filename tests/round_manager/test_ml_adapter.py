"""The label-studio-ml release from PyPI, in an environment of its own."""

import httpx

from running import answers, background, eventually, free_port, program, run

SERVER = """
import sys
from label_studio_ml.api import init_app
from round_manager.ml_adapter import WoundRounds
init_app(WoundRounds, model_dir=".").run("127.0.0.1", int(sys.argv[1]))
"""


def test_label_studio_gets_proposals_through_the_adapter(team, samples, tmp_path):
    python, port = program("WOUND_ROUNDS_ML_PYTHON"), free_port()
    run("add", samples / "photos/drawn-00.jpg", "-w", tmp_path / "workspace")
    team.upload(project := team.project(), [samples / "photos/drawn-01.jpg"])
    env, url = {**team.env, "WOUND_ROUNDS_WORKSPACE": "workspace"}, f"http://127.0.0.1:{port}"
    with background([python, "-c", SERVER, port], tmp_path / "log", env=env, cwd=tmp_path):
        eventually(lambda: answers(f"{url}/health"))
        assert "Werkzeug/3" in httpx.get(f"{url}/health").headers["Server"]
        team.call("POST", "ml/", {"project": project, "title": "Adapter", "url": url})
        team.retrieve_predictions(project)
    ((prediction,),) = [task["predictions"] for task in team.tasks(project)]
    assert [region["from_name"] for region in prediction["result"]] == ["pinsel", "rahmen"]
    assert prediction["model_version"].startswith("starter-")
