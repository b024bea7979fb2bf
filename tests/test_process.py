"""fastmmd inside someone else's process."""

import math
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from processes import ROOT, run, run_core_tests, run_python
from threadpoolctl import threadpool_limits

import fastmmd as fm
from fastmmd._core import INSTRUCTION_SET, driver, instruction_sets
from fastmmd._core.threads import cpu_quota

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
openmp = pytest.mark.skipif(not driver.has_openmp(), reason="built without OpenMP")


@pytest.mark.parametrize("name", [s for s in instruction_sets() if s != INSTRUCTION_SET])
def test_the_core_on_the_other_instruction_sets(name):
    assert f"instruction set: {name}" in run_python("fm.show_config()", FASTMMD_ISA=name)
    run_core_tests(FASTMMD_ISA=name)


def test_an_unknown_instruction_set_is_an_error_at_import():
    assert "ImportError: FASTMMD_ISA is 'mmx'" in run_python("", succeeds=False, FASTMMD_ISA="mmx")


def test_an_unbuilt_checkout_says_what_to_do(tmp_path):
    shutil.copytree(ROOT / "fastmmd", tmp_path / "fastmmd", ignore=shutil.ignore_patterns("*.so"))
    output = run(sys.executable, "-S", "-c", "import fastmmd._core", cwd=tmp_path, succeeds=False,
                 PYTHONPATH=np.__path__[0] + "/..")  # fmt: skip
    assert "pip install -e ." in output


def test_importing_needs_only_numpy():
    code = """
        import sys
        fm.mmd_test([0, 1], [2, 3])
        others = {"scipy", "sklearn", "pandas", "matplotlib", "dask", "tqdm", "narwhals", "torch"}
        print(others & set(sys.modules))
    """
    assert run_python(code) == "set()\n"


@pytest.mark.parametrize(
    ("extra", "library"), [("plot", "matplotlib"), ("sklearn", "sklearn"), ("dask", "dask")]
)
def test_a_missing_extra_says_what_to_install(extra, library):
    code = f"import sys; sys.modules[{library!r}] = None; import fastmmd.{extra}"
    assert f"fastmmd[{extra}]" in run_python(code, succeeds=False)


def test_equal_bits_at_any_thread_count():
    code = """
        import hashlib, pickle
        X, Y = rng.standard_normal((2, 2500, 20), np.float32)
        many = rng.standard_normal((80_000, 6), np.float32)
        critic = fm.MMDCritic(X)
        protos = critic.select_prototypes(9, refine=True)
        results = [
            fm.mmd2(X, Y), fm.witness(X, Y, Y), protos.mmd2, critic.assign(protos),
            critic.select_criticisms(9, protos).witness,
            fm.mmd_test(X, Y, rng=0).null_distribution,
            fm.mmd_test(X, Y, fm.RBFKernel(4), method="exact", rng=0).null_distribution,
            fm.stream_test(*rng.standard_normal((2, 200_000, 3))).statistic,
            fm.DriftMonitor(X, ert=100, rng=0).threshold,
            fm.explain(X, Y, rng=0).feature_pvalues, fm.mmd2_gradient(X, Y),
            fm.MMDCritic(many, method="landmarks").select_prototypes(9).mmd2,
            fm.mmd_test(*np.split(many, 2), rng=0).null_distribution,
            fm.mmd2(*np.split(many[:, :2], 2)), fm.mmd2_interval(*np.split(many, 2)),
        ]
        print(hashlib.sha256(pickle.dumps(results)).hexdigest())
    """
    assert len({run_python(code, OMP_NUM_THREADS=count) for count in (1, 2, 5)}) == 1


@linux
@openmp
@pytest.mark.parametrize("limit", [1, 2])
def test_threads_follow_threadpoolctl(limit):
    code = f"""
        import os, threadpoolctl
        with threadpoolctl.threadpool_limits({limit}, "openmp"):
            fm.mmd2(*rng.standard_normal((2, 3000, 3)))
        print(len(os.listdir("/proc/self/task")))
    """
    threads = run_python(code, OMP_NUM_THREADS=8, OPENBLAS_NUM_THREADS=1)
    assert int(threads) == min(limit, max(1, cpu_quota() // 1 if cpu_quota() < math.inf else 8))


def test_show_config_reports_the_limit_in_force(capsys):
    with threadpool_limits(1, "openmp"):
        fm.show_config()
    assert "threads: 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "files", "quota"),
    [
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/pod/app", {"cpu.max": "250000 100000"}, 2.5),
        ("0::/pod/app", {"pod/cpu.max": "100000 100000", "pod/app/cpu.max": "max 100000"}, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        (
            "3:cpuacct,cpu:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "2", "cpu,cpuacct/cpu.cfs_period_us": "1"},
            2,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
    ],
)
def test_the_quota_of_control_groups(line, files, quota, tmp_path):
    texts = {"proc/self/cgroup": line} | {f"sys/fs/cgroup/{n}": text for n, text in files.items()}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == quota


@linux
@openmp
def test_threads_stay_within_the_quota():
    code = """
        import os
        fm._core.threads.cpu_quota = lambda: 3.5
        fm._core.threads.set_up()
        fm.mmd2(*rng.standard_normal((2, 3000, 3)))
        print(len(os.listdir("/proc/self/task")))
    """
    assert run_python(code, OMP_NUM_THREADS=8, OPENBLAS_NUM_THREADS=1) == "3\n"


def test_forked_children_do_not_hang():
    code = """
        import multiprocessing, joblib
        X, Y = rng.standard_normal((2, 2000, 3))
        expected = fm.mmd2(X, Y)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            results = pool.starmap(fm.mmd2, [(X, Y)] * 2)
        for backend in "multiprocessing", "loky":
            results += joblib.Parallel(2, backend)([joblib.delayed(fm.mmd2)(X, Y)] * 2)
        print({*results, fm.mmd2(X, Y)} == {expected})
    """
    assert run_python(code, OMP_NUM_THREADS=2).endswith("True\n")


@pytest.mark.parametrize(
    "call",
    [
        "fm.mmd2(X, X, fm.RBFKernel(1))",
        "fm.MMDCritic(X).select_prototypes(9000)",
        "fm.MMDCritic(X, method='exact').select_prototypes(9)",
        "fm.stream_test(*(fm.datasets.mean_shift(0, 4) for _ in 'XY'))",
        "fm.mmd_test(X[:90_000], X[:90_000], method='exact')",
        "fm.stream_test(X, X[::-1], block=8192, kernel=[fm.MaternKernel(9)] * 50)",
    ],
)
def test_ctrl_c_stops_a_long_call_within_a_second(call):
    code = f"""
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = rng.standard_normal((1_000_000, 4))
        threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.perf_counter()
        try:
            {call}
        except KeyboardInterrupt:
            print(time.perf_counter() - start - 0.7)
    """
    assert float(run_python(code)) < 1


def test_denormals_survive():
    fm.mmd2(*np.random.default_rng(0).standard_normal((2, 2000, 3)), fm.RBFKernel(0.01))
    assert (np.array([5e-324]) * 2).view(np.int64) == 2


def test_threads_may_share_objects(rng):
    X = rng.standard_normal((2000, 3))
    critic, test = fm.MMDCritic(X), fm.LinearTimeMMD(fm.RBFKernel(1))
    watch, alone = (fm.DriftMonitor(X, window=10, ert=50, rng=0) for _ in range(2))

    def use(_):
        test.update(X[:300], X[300:600])
        watch.update(X[:7])
        return critic.select_prototypes(3).indices.tolist()

    with ThreadPoolExecutor(4) as pool:
        picks = list(pool.map(use, range(20)))
    assert picks == [fm.MMDCritic(X).select_prototypes(3).indices.tolist()] * 20
    expected = fm.stream_test(X[:300], X[300:600], fm.RBFKernel(1), block=2).statistic
    assert (test.result().n_rows, test.result().statistic) == (6000, pytest.approx(expected))
    alone.update(np.tile(X[:7], (20, 1)))
    assert watch.statistic == pytest.approx(alone.statistic)


@linux
def test_failed_allocations_raise_memory_error():
    code = """
        import resource
        X, Y = rng.standard_normal((2, 256, 5000))
        kernel, outcomes = fm.RBFKernel(99), set()
        expected = fm.mmd2(X, Y, kernel)
        calls = fm.mmd2, fm.mmd_test, lambda *a: fm.stream_test(*a, block=128)
        for spare in range(1, 80, 4):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), -1))
            for call in calls:
                try:
                    call(X, Y, kernel)
                    outcomes.add("done")
                except MemoryError as error:
                    outcomes.add("core" if "working memory" in str(error) else "numpy")
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(sorted(outcomes), fm.mmd2(X, Y, kernel) == expected)
    """
    output = run_python(code, MALLOC_MMAP_THRESHOLD_=65536, MALLOC_ARENA_MAX=1, OMP_NUM_THREADS=2)
    assert output == "['core', 'done', 'numpy'] True\n"


@linux
@pytest.mark.parametrize(
    "call",
    [
        "assert fm.mmd2(X * 0, X * 0 + 1, fm.EnergyKernel()) == 2",  # 2^32 pairs and more
        "critic = fm.MMDCritic(X); critic.select_criticisms(9, critic.select_prototypes(9))",
        "fm.mmd_test(X[:30_000], X[-30_000:], fm.RBFKernel(1))",
        "fm.mmd_test(X[:6000], X[-6000:], fm.RBFKernel(1), method='exact')",
        "fm.mmd_test(X, X[:20], fm.RBFKernel(1))",
        "fm.stream_test(*(fm.datasets.mean_shift(0, 2) for _ in 'XY'), block=2, max_rows=10**7)",
    ],
)
def test_memory_is_linear(call):
    code = f"""
        X = rng.standard_normal(50_000, np.float32)
        {call}
        print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
    """
    assert int(run_python(code, OMP_NUM_THREADS=2)) < 150_000


def test_progress_bars_change_no_result(capsys, rng):
    (X, Y), many = rng.standard_normal((2, 700, 3)), rng.standard_normal((12_000, 4))
    calls = [
        lambda **bar: fm.mmd2(X, Y, **bar),
        lambda **bar: fm.mmd_test(X, Y, rng=0, **bar).statistic,
        lambda **bar: fm.stream_test(X, Y, **bar).statistic,
        lambda **bar: fm.mmd_test(X, Y, method="landmarks", rng=0, **bar).statistic,
        lambda **bar: fm.MMDCritic(many, method="landmarks").select_prototypes(2, **bar).mmd2[-1],
        lambda **bar: fm.MMDCritic(X).select_prototypes(3, **bar).mmd2[-1],
    ]
    for call in calls:
        quiet = call()
        assert capsys.readouterr() == ("", "")
        assert call(progress=True) == quiet
        assert "100%" in capsys.readouterr().err


@linux
def test_a_child_forked_during_an_update_does_not_hang():
    code = """
        import os, threading
        X, inside, done = rng.standard_normal((300, 2)), threading.Event(), threading.Event()
        parent, monitor, test = os.getpid(), fm.DriftMonitor(X, window=5, ert=9), fm.SequentialMMD()

        class Slow:
            def __array__(self, *_, **__):
                inside.set(), done.wait()
                return X

        for update in monitor.update, lambda rows: test.update(rows, X):
            inside.clear(), done.clear()
            threading.Thread(target=update, args=[Slow()]).start()
            inside.wait()
            if not os.fork():
                update(X)
                os._exit(0)
            print(os.wait()[1])
            done.set()
    """
    assert run_python(code, timeout=30).split()[-2:] == ["0", "0"]


@linux
@openmp
@pytest.mark.parametrize("preload", [[], ["fastmmd"]])
def test_children_of_a_fork_server_get_their_threads(preload):
    code = f"""
        import multiprocessing
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload({preload})
        with context.Pool(1) as pool:
            print(pool.apply(eval, ["__import__('fastmmd')._core.driver.thread_count()"]))
        print(fm._core.driver.thread_count())
    """
    child, parent = run_python(code, OMP_NUM_THREADS=2, OPENBLAS_NUM_THREADS=1).split()
    assert child == parent


def test_a_build_that_was_not_compiled_is_not_chosen(tmp_path):
    def wide_builds(folder, names):
        return [
            name
            for name in names
            if name.endswith(".so") and Path(folder).name in ("avx2", "avx512", "vnni")
        ]

    shutil.copytree(Path(fm.__file__).parent, tmp_path / "fastmmd", ignore=wide_builds)
    assert "instruction set: generic" in run_python(
        "fm.show_config()", cwd=tmp_path, FASTMMD_ISA=""
    )


def test_indices_of_32_bits_will_do(monkeypatch, rng):
    """As NumPy 1 makes them on Windows."""
    X, Y = rng.standard_normal((2, 600, 3))

    def results():
        monitor = fm.DriftMonitor(X, fm.PolynomialKernel(), ert=20, order="time", rng=0)
        return fm.mmd_test(X, Y, rng=0).statistic, fm.stream_test(X, Y).statistic, monitor.threshold

    expected, arange = results(), np.arange

    def narrow(*arguments, **options):
        values = arange(*arguments, **options)
        return values.astype(np.int32) if values.dtype.kind == "i" and not options else values

    monkeypatch.setattr(np, "arange", narrow)
    assert results() == expected
