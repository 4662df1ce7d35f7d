"""No password or token is shown or stored. The solvers are the real ones, and the sources are on loopback."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpulab.base.errors import GpulabError
from gpulab.base.version import Version
from gpulab.fetch import sources
from gpulab.fetch.file import File
from gpulab.fetch.indexes import own_index
from gpulab.fetch.store import Store
from gpulab.lock import conda, pypi
from helpers import CATALOG, check_json, gpulab, parse
from testlab.pytorch_index import make_wheel, pytorch_index

TOKENS = ["Hunter2-swordfish", "Hunter2/sword+fish==", "Hunter2 \xe4@swordfish#?"]
PLACES = ["http://me:${TOKEN}@HOST/simple", "http://HOST/${TOKEN}/simple", "http://HOST/simple?key=${TOKEN}"]


def leaks(text):
    return re.findall("hunter2|(?<!pas)sword", unquote(text), re.IGNORECASE)


@pytest.fixture
def refusing(monkeypatch):
    """The name of a server that turns every request away."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(400)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def by_uv(address, folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")  # uv breaks its lines to fit.
    pypi.solve(pypi.Request("linux", Version("3.12"), ["ourlib"], indexes={"ourlib": own_index(address)}), folder)


def by_store(address, folder, monkeypatch):
    Store(folder, CATALOG, [], print, indexes=[("ourlib", address)]).fetch(File("index", "ourlib/a.whl", "a" * 64))


def by_conda(address, folder, monkeypatch):
    monkeypatch.setattr(sources, "channel_url", lambda: sources.with_variables(address, "") + "/")
    conda.Solver(folder).solve("linux", ["python"])


def by_download(address, folder, monkeypatch):
    Store(folder, CATALOG, [], print, sources.with_variables(address, "")).fetch(File("pypi", "a/a.whl", "a" * 64))


@pytest.mark.parametrize("ask", [by_uv, by_store, by_conda, by_download])
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("token", TOKENS)
def test_no_failure_shows_a_value_that_was_filled_in(refusing, tmp_path, monkeypatch, ask, place, token):
    monkeypatch.setenv("TOKEN", token)
    with pytest.raises(GpulabError) as caught:
        ask(place.replace("HOST", refusing), tmp_path, monkeypatch)
    assert not leaks(f"{caught.value} {caught.value.cause} {caught.value.fix}"), caught.value


def test_a_server_that_was_filled_in_is_not_shown_in_any_letter_case(monkeypatch):
    monkeypatch.setenv("WHERE", "Hunter2.lab.example/swordfish")
    own_index("https://${WHERE}/simple")
    said = GpulabError("HTTPSConnectionPool(host='hunter2.lab.example', port=443): failed with url: /swordfish/simple")
    assert str(said) == "HTTPSConnectionPool(host='${WHERE}', port=443): failed with url: /${WHERE}/simple"


@given(st.text(st.characters(exclude_categories=["C", "Z"], exclude_characters="%${}"), min_size=1, max_size=12))
def test_every_spelling_of_a_value_is_hidden(tail):
    value = f"hunter2{tail}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKEN", value)
        own_index("https://lab.example/${TOKEN}/simple")
    for spelling in (value, quote(value), quote(value, safe="").lower(), quote(quote(value, safe=""))):
        assert not leaks(str(GpulabError(f"Cannot get https://lab.example/x{spelling}/simple/ today.")))


def test_a_short_value_is_hidden_in_addresses_and_spoils_no_other_text(monkeypatch):
    monkeypatch.setenv("PIN", "q7")
    own_index("https://lab.example/${PIN}/simple")
    text = "Is q7 in /home/t/x/?y at https://lab.example/q7/simple/aq7"
    assert str(GpulabError(text)) == "Is q7 in /home/t/x/?y at https://lab.example/${PIN}/simple/aq7"


def test_a_password_with_a_slash_still_logs_in(monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2/sword#fish\n")
    assert own_index("https://me:${TOKEN}@lab.example").url == "https://me:hunter2%2Fsword%23fish@lab.example"


@pytest.mark.parametrize("proxy", ["http://me:Hunter2/swordfish@HOST", "http://me:Hunter2-swordfish@HOST:no-port"])
def test_a_proxys_password_is_not_shown(refusing, tmp_path, monkeypatch, proxy):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", proxy.replace("HOST", refusing))
    with pytest.raises(GpulabError) as caught:
        by_download(f"http://{refusing}", tmp_path, monkeypatch)
    assert not leaks(str(caught.value))


def test_a_token_that_is_written_into_pips_index_is_not_shown(refusing, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://{refusing}/Hunter2Swordfish0123/simple")
    monkeypatch.setattr(sources, "index_url", sources.index_url.__wrapped__)
    with pytest.raises(GpulabError) as caught:
        pypi.solve(pypi.Request("linux", Version("3.12"), ["six"]), tmp_path)
    assert not leaks(str(caught.value))


@pytest.mark.parametrize("channel", ["http://me:hunter2@HOST/conda-forge/", "http://HOST/t/hunter2/conda-forge/"])
def test_a_conda_mirrors_password_is_not_kept_in_the_cache(tmp_path, monkeypatch, channel):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GPULAB_CACHE_DIR", raising=False)
    (tmp_path / "lab").mkdir()
    (path := tmp_path / "lab/versions.yml").write_text("stacks: {a: {jax: '0.10', device: cpu, os: linux}}")
    wheels = [make_wheel(tmp_path, name, "0.10.2") for name in ("jax", "jaxlib")]
    with pytorch_index(tmp_path / "served") as server:
        for wheel in wheels:
            server.add("simple", wheel)
        for folder in ("conda-forge", "t/hunter2/conda-forge"):
            (subdir := server.folder / "pages" / folder / "noarch").mkdir(parents=True)
            (subdir / "repodata.json").write_text("{}")
        monkeypatch.setattr(sources, "index_url", lambda: f"{server.url}/simple")
        monkeypatch.setattr(sources, "channel_url", lambda: channel.replace("HOST", server.url.split("/")[2]))
        assert "conda-forge cannot supply" in gpulab("lock", path).output
    assert [each for each in path.parent.rglob("*") if each.is_file() and b"hunter2" in each.read_bytes()] == []


def test_a_refused_entry_is_quoted_without_its_password(tmp_path):
    entry = f"ourlib @ https://me:hunter2{'x' * 60}@lab.example/a.whl"
    status, report = check_json(tmp_path, f"stacks: {{a: {{jax: '0.10', packages: ['{entry}']}}}}")
    assert (status, leaks(str(report))) == (2, [])


def with_env(entry):
    return f"stacks:\n  a:\n    jax: '0.10'\n    ignore: [keras]\n    env:\n      TZ: UTC\n      {entry}\n"


NAMES = """HF_TOKEN hf_token HUGGING_FACE_HUB_TOKEN WANDB_API_KEY OPENAI_KEY KAGGLE_KEY AWS_SECRET_ACCESS_KEY PGPASSWORD
DB_PASS MYSQL_PWD GITHUB_PAT SECRET_KEY_BASE API_KEY_2 apiKey COMET_APIKEY HF_TOKEN_READ CLIENT_SECRET"""


@pytest.mark.parametrize(
    "entry",
    [
        *(f"{name}: hunter2" for name in NAMES.split()),
        "PIN_PASSWORD: 4711",
        "AWS_SECRET_ACCESS_KEY: /hunter2UtnFEMIK7MDENGbPxRfiCYEXAMPLEKEY",
        "MLFLOW_TRACKING_URI: https://me:hunter2@mlflow.lab.example",
        "DATABASE: host=db password=hunter2",
        f"HUB: hf_hunter2{'Ab' * 13}",
        "DATA: ${hunter2}/data",
        "HF_TOKEN: {public: '${hunter2}'}",
    ],
)
def test_check_refuses_a_secret_under_env_and_does_not_repeat_it(tmp_path, entry):
    status, report = check_json(tmp_path, with_env(entry))
    (problem,) = (each for each in report["problems"] if each["severity"] == "error")
    assert (status, problem["line"], entry.partition(":")[0] in problem["message"]) == (1, 7, True)
    assert not leaks(str(report) + gpulab("lock", tmp_path / "versions.yml").output)


@pytest.mark.parametrize(
    "entry",
    [
        "TOKENIZERS_PARALLELISM: false",
        "TIKTOKEN_CACHE_DIR: cache",
        "MAX_TOKENS: 4096",
        "TOKEN_LIMIT: 4096",
        "PAD_TOKEN: <pad>",
        "HF_TOKEN_PATH: token.txt",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN: 1",
        "HF_TOKEN: ''",
        "GOOGLE_APPLICATION_CREDENTIALS: /etc/lab/google.json",
        "PYTHON_KEYRING_BACKEND: keyring.backends.null.Keyring",
        "KERAS_BACKEND: jax",
        "PYTHONHASHSEED: 0",
        "GIT_AUTHOR_NAME: Lab",
        "SSH_AUTH_SOCK: agent",
        "XLA_FLAGS: --xla_disable_hlo_passes=fusion --xla_gpu_autotune_level=2",
        "HF_ENDPOINT: https://hub.lab.example:8443/a@b",
        "PRICE: $5 and $HOME",
        "MODEL: sk-learn-random-forest-baseline-v2",
        "DEMO_API_KEY: {public: for-the-course}",
    ],
)
def test_check_accepts_what_is_no_secret(tmp_path, entry):
    assert check_json(tmp_path, with_env(entry))[0] == 0


def test_the_mark_changes_no_value_and_so_no_build():
    marked, plain = (parse(with_env(f"A_KEY: {each}")).stacks["a"] for each in ("{public: x}", "x"))
    assert list(marked.env.items()) == list(plain.env.items())


@pytest.mark.parametrize("entry", ["HF_TOKEN=hunter2: x", "HF_TOKEN: {hunter2}", "HF_TOKEN: [hunter2]"])
def test_a_malformed_entry_is_not_repeated(tmp_path, entry):
    status, report = check_json(tmp_path, with_env(entry))
    assert (status, leaks(str(report))) == (2, [])
