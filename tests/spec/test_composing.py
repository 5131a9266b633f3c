from datetime import date

import hydra
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from hdsim import InputError
from hdsim.engine.settings import Settings
from hdsim.spec import building, catalogue, composing, defaults, overrides


def compose(*words, source="study.yaml"):
    return composing.compose(source, overrides.parse_all(words))


def test_the_configuration_has_the_engines_defaults(project):
    project.write("bare.yaml", "presenter: toy.present")
    assert building.settings(compose(source="bare.yaml")) == Settings()


@pytest.mark.parametrize("backend", catalogue.group("backend"))
def test_the_settings_are_those_that_hydra_composes(backend):
    with hydra.initialize_config_module("hdsim.conf", version_base="1.3"):
        composed = OmegaConf.to_container(hydra.compose("config", [f"backend={backend}"]))
    assert repr(defaults.settings(backend)) == repr(composed)


@pytest.mark.parametrize("typed", ["0", "7", "1000", "007", "1_000", "+5", "-5", "1e3", "9" * 40])
def test_a_number_is_read_as_hydra_reads_it(typed):
    expected = OverridesParser.create().parse_override(f"seed={typed}").value()
    assert repr(overrides.parse(f"seed={typed}").value) == repr(expected)


def test_a_parameter_is_in_one_place(project):
    values = compose("grid.centre=0,1", "grid.sd=2").values
    assert values["model"] == {"_target_": "toy.Normal"}
    assert values["grid"] == {"n": [4, 9], "centre": [0, 1], "sd": [2]}
    assert compose("model.n=7").values["grid"] == {"n": [7]}
    values = compose("derived.centre=n/2", "derived.n=3").values
    assert ("centre" in values["model"], values["grid"]) == (False, {})
    assert compose("derived.sd=n", "grid.sd=1").values["derived"] == {}


def test_an_axis_frees_an_argument_unless_it_tells_methods_apart(project):
    assert compose("methods.mean.shift=1", "grid.shift=1,2").values["methods"]["mean"] == {
        "_target_": "toy.mean"
    }
    two = compose("methods.mean.shift=1", "+methods.b={_target_:toy.mean,shift:2}", "grid.shift=1,2")
    assert [one["shift"] for one in two.values["methods"].values()] == [1, 2]


def test_an_argument_that_a_sibling_leaves_at_its_default_stays_fixed(project):
    spec = compose("+methods.b={_target_:toy.mean,shift:2}", "grid.shift=1,3")
    assert spec.values["methods"]["b"]["shift"] == 2


def test_a_name_may_hold_dots(project):
    project.edit("study.yaml", "  mean:", "  level 0.05:")
    assert compose("methods.level 0.05.shift=1").values["methods"]["level 0.05"]["shift"] == 1
    assert compose("~methods.level 0.05").values["methods"] == {}


def test_choosing_and_removing(project):
    more = ("methods.b=toy.fussy", "+methods.c.shift=1", "methods.c._target_=toy.mean")
    assert list(compose(*more, "methods=c,mean").values["methods"]) == ["c", "mean"]
    assert list(compose(*more, "~methods.mean", "methods.b=null").values["methods"]) == ["c"]
    assert compose("grid.n={few:4,many:9}", "grid.n=many").values["grid"] == {"n": {"many": 9}}
    assert compose("grid.n.1=5").values["grid"] == {"n": [4, 5]}


def test_a_range_in_a_file(project):
    project.edit("study.yaml", "{n: [4, 9]}", "\n  n: range(10, 40, 10)")
    assert compose().values["grid"] == {"n": [10, 20, 30]}


def test_extending_a_spec(project):
    project.write("more.yaml", "extends: study.yaml\nmethods: {other: toy.fussy}\nseed: 3")
    values = compose(source="more.yaml").values
    assert (list(values["methods"]), values["seed"], values["replicates"]) == (["mean", "other"], 3, 50)
    assert values["origin"]["claimed_methods"] == ["mean"]
    project.write("more.yaml", "extends: study.yaml\nmethods: {mean: null, b: toy.mean}\ngrid: {centre: [1]}")
    values = compose(source="more.yaml").values
    assert (list(values["methods"]), values["model"]) == (["b"], {"_target_": "toy.Normal"})
    assert values["origin"]["claimed_methods"] is None
    project.write("more.yaml", "extends: more.yaml")
    with pytest.raises(InputError, match="extends itself"):
        compose(source="more.yaml")


def test_an_override_changes_one_use_of_an_anchor(project):
    project.edit(
        "study.yaml", "mean: {_target_: toy.mean}", "a: &m {_target_: toy.mean, shift: [0]}\n  b: *m"
    )
    assert compose("methods.a.shift.0=1").values["methods"]["b"]["shift"] == [0]


def test_interpolation_sees_overrides_and_spares_shell_lines(project):
    project.edit("study.yaml", "centre: 2", "centre: '${seed}'")
    spec = compose("seed=7", r"output=\${x}/${seed}", "backend=slurm", "backend.setup=['cd ${HOME}']")
    assert spec.values["model"]["centre"] == 7
    assert (spec.options["output"], spec.options["backend"]["setup"]) == ("${x}/7", ["cd ${HOME}"])
    with pytest.raises(InputError, match=r"model\.sd: .*nowhere"):
        compose("model.sd=${nowhere}")


def test_a_backends_keys_may_come_before_its_name(project):
    assert compose("backend.time=5", "backend=slurm").options["backend"]["time"] == 5
    project.edit("study.yaml", "workers: 1", "backend: {name: slurm, time: 2:30:00}")
    assert compose("backend=slurm").options["backend"]["time"] == "2:30:00"
    assert list(compose("backend=local").options["backend"]) == ["_target_"]


def test_paths_in_a_spec_are_relative_to_it_and_stay_out_of_the_results(project):
    project.write("sub/s.yaml", "presenter: toy.present\nstore: cache\noutput: out")
    spec = compose("workers=3", "seed=1", source="sub/s.yaml")
    assert spec.options["store"] == str(project.path / "sub/cache")
    assert str(project.path) not in repr(spec.values)
    assert spec.values["origin"]["command"] == "hdsim run s.yaml seed=1"


HELPED = """\
sd: 2
sizes: [4, 9]
laws: {narrow: 1, wide: 5}
_usual: {_target_: toy.mean, shift: 1}
model: {_target_: toy.Normal, sd: "${sd}"}
grid: {n: "${sizes}", centre: "${laws}"}
methods: {a: "${_usual}", b: "${_usual}"}
presenter: toy.present
"""


def test_helpers_stand_for_values_axes_and_methods(project):
    project.write("study.yaml", HELPED)
    values = compose().values
    assert values["grid"] == {"n": [4, 9], "centre": {"narrow": 1, "wide": 5}}
    assert (values["model"]["sd"], "sd" in values) == (2, False)
    values = compose("methods.a.shift=3", "grid.centre=wide", "sd=7", "sizes=2,3", "laws={wide:6}").values
    assert values["grid"] == {"n": [2, 3], "centre": {"wide": 6}}
    assert [values["model"]["sd"], *(one["shift"] for one in values["methods"].values())] == [7, 3, 1]
    assert compose("grid.m=['${grid.n}']", "grid.n=1,2").values["grid"]["m"] == [[1, 2]]
    assert compose("grid.n='range(1,${sd})'", "sd=4").values["grid"]["n"] == [1, 2, 3]


@pytest.mark.parametrize("word", ["model.sd=4", "model={sd:4}", "sd=4", "model=${_wide}"])
def test_an_axis_or_a_method_sees_the_spec_as_it_ends_up(project, word):
    project.write("study.yaml", HELPED + "_wide: {sd: 4}")
    words = ["methods.c=${methods.b}", "methods.b=${methods.a}", "methods.a={shift:'${grid.k.0}'}"]
    values = compose("methods.a=${_usual}", *words, "grid.k=${model.sd}", "grid.r=${replicates}", word).values
    assert (values["grid"]["k"], values["grid"]["r"]) == ([4], [1000])
    assert values["methods"]["c"] == {"_target_": "toy.mean", "shift": 4}


def test_a_changed_helper_is_a_changed_study(project):
    project.write("study.yaml", HELPED)
    changed, same = (compose(word).values["origin"] for word in ("sd=3", "sd=2"))
    assert (changed["command"], changed["claimed_methods"]) == ("hdsim run study.yaml sd=3", None)
    assert (same["command"], same["claimed_methods"]) == ("hdsim run study.yaml", ["a", "b"])
    project.write("more.yaml", "extends: study.yaml\nsizes: [5]")
    values = compose(source="more.yaml").values
    assert (values["grid"]["n"], values["origin"]["claimed_methods"]) == ([5], None)


@pytest.mark.parametrize(
    ("line", "word", "message"),
    [
        ("replicate: 5", "seed=1", "replicate: unknown key; did you mean 'replicates'"),
        ("alpha: 5", "seed=1", r"alpha: unknown key; refer to a helper as \$\{alpha\}"),
        ("_target_: toy.mean", "seed=1", "_target_: unknown key"),
        ("", "size=3", "did you mean 'sizes'"),
        ("description: ${grid.n.0}", "n=3", "did you mean 'grid.n'"),
        ("", "laws.wdie=3", "laws.wdie: unknown key; did you mean 'wide'"),
        ("", "laws={wdie:3}", "laws.wdie: unknown key; did you mean 'wide'"),
        ("", "sd=1,2", "--multirun"),
        ("", "sd=${sd}", "sd"),
        ("", "grid.m=${grid.n}", r"grid.m: .* refer to a helper key .* write \['\$\{grid.n\}'\]"),
        ("", "grid.sd=${model.sd}", "an interpolation changes what it refers to"),
        ("backend: {name: slurm, account: '${WHO}'}", "seed=1", r"backend.account: .*\$\{oc.env:NAME\}"),
        ("", "~sizes", "grid.n.*'sizes' not found"),
        ("seed: ???", "workers=1", "seed: the spec leaves it open"),
    ],
)
def test_helpers_hide_no_mistake(project, line, word, message):
    project.write("study.yaml", HELPED + line)
    with pytest.raises(InputError, match=message):
        compose(word)


@pytest.mark.parametrize("start", ["", "defaults: [_self_]\n"])
def test_a_backend_takes_helpers_and_leaves_its_setup_to_the_shell(project, start):
    keys = "{name: slurm, time: '${minutes}', setup: ['echo ${seed} ${A// /_}']}"
    project.edit("study.yaml", "workers: 1", f"{start}minutes: 5\nbackend: {keys}")
    options = compose("minutes=9", "timeout=${backend.time}").options
    assert options["backend"]["time"] == options["timeout"] == 9
    assert options["backend"]["setup"] == ["echo ${seed} ${A// /_}"]


def test_escaped_text_stays_text_within_what_a_helper_fills(project):
    project.write("study.yaml", HELPED.replace("shift: 1", r"label: 'C:\x \${sd}'"))
    assert compose().values["methods"]["a"]["label"] == r"C:\x ${sd}"


def test_a_backend_takes_the_environment(project, monkeypatch):
    words = ("backend=slurm", "backend.account=${oc.env:HDSIM_TEST_ACCOUNT}")
    with pytest.raises(InputError, match=r"backend\.account: .*HDSIM_TEST_ACCOUNT"):
        compose(*words)
    monkeypatch.setenv("HDSIM_TEST_ACCOUNT", "ours")
    assert compose(*words).options["backend"]["account"] == "ours"


def test_an_interpolated_path_in_a_spec_is_relative_to_it(project):
    project.write("${a}/s.yaml", "presenter: toy.present\nroot: out\noutput: ${root}/${seed}/${now:%Y}")
    output = compose("seed=3", source="${a}/s.yaml").options["output"]
    assert output == str(project.path / f"${{a}}/out/3/{date.today().year}")
