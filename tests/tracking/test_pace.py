"""When the tracking process works, on a machine whose clocks the test moves."""

from types import SimpleNamespace

import pytest

from rlcli.base.quotas import CpuQuota
from rlcli.tracking import helper, pace, warm_up


class Machine:
    """Four processors, of which the last is idle and not ours. Each sync and each step of warming up takes `cost`."""

    def __init__(self, monkeypatch, idle_cores, cores=3, cost=0.25):
        self.idle_cores, self.cost = idle_cores, cost
        self.clock = self.own = self.idle = 0.0
        self.quotas = list
        # What was done, and when it began.
        self.work = []
        clocks = SimpleNamespace(monotonic=lambda: self.clock, time=lambda: self.clock, process_time=lambda: self.own)
        monkeypatch.setattr(pace, "time", clocks)
        monkeypatch.setattr(helper, "time", clocks)
        monkeypatch.setattr(pace, "allowed_cpus", lambda: {0, 1, 2})
        monkeypatch.setattr(pace, "cores", lambda: cores)
        monkeypatch.setattr(pace, "cpu_quotas", lambda: self.quotas())
        monkeypatch.setattr(pace, "psutil", SimpleNamespace(cpu_times=self.cpu_times))
        monkeypatch.setattr(warm_up, "steps", lambda uri: [lambda: self.do("step")] * 3)
        monkeypatch.setattr(helper.MlflowSink, "cpu_seconds", 2.0)
        monkeypatch.setattr(helper.MlflowSink, "sync", lambda sink: self.do(sink.folder.name))
        self.helper = helper._Helper()

    def cpu_times(self, percpu):
        return [SimpleNamespace(idle=seconds) for seconds in (self.idle, 0, 0, self.clock)]

    def do(self, name):
        self.work.append((name, self.clock))
        self.clock += self.cost
        self.own += self.cost

    def tell(self, event, folder="run", **details):
        message = {"folder": folder, "sinks": ["mlflow"], "uri": "sqlite:///", "origin": {}, "environment": {}}
        self.helper.handle({**message, "event": event, "status": "FINISHED", "time": self.clock, **details})

    def run_until(self, clock):
        while self.clock < clock:
            self.clock += 0.25
            self.idle += 0.25 * self.idle_cores
            self.helper.work()
        return self.work


@pytest.mark.parametrize("idle_cores", [0, 0.5])
def test_with_no_spare_core_a_short_run_is_left_alone_and_a_long_one_gives_a_hundredth(idle_cores, monkeypatch):
    machine = Machine(monkeypatch, idle_cores)
    machine.tell("begin")
    assert machine.run_until(260) == [("run", 200), ("run", 225.25), ("run", 250.5)]


def test_a_dear_sync_puts_the_next_off_for_a_minute_at_most(monkeypatch):
    machine = Machine(monkeypatch, idle_cores=0, cost=4)
    machine.tell("begin")
    assert machine.run_until(300) == [("run", 200), ("run", 264)]


def test_a_spare_core_gets_ready_before_the_run_begins_and_then_syncs_every_five_seconds(monkeypatch):
    machine = Machine(monkeypatch, idle_cores=1)
    machine.tell("expect")
    assert machine.run_until(2) == [("step", 0.25), ("step", 0.75), ("step", 1.25)]
    machine.tell("begin")
    assert machine.run_until(13)[3:] == [("run", 2.25), ("run", 7.25), ("run", 12.25)]


def test_looks_at_the_processor_grow_rare_until_there_has_been_work(monkeypatch):
    machine, waits = Machine(monkeypatch, idle_cores=0), []
    machine.tell("begin")
    for _ in range(7):
        machine.run_until(machine.clock + 0.25)
        waits.append(machine.helper._pace.seconds_to_next_look)
    assert waits == [0.2, 0.4, 0.8, 1.6, 2.5, 2.5, 2.5]
    machine.idle_cores = 1
    machine.run_until(2)
    assert machine.helper._pace.seconds_to_next_look == 0.1


def test_getting_ready_stops_once_training_takes_the_core(monkeypatch):
    machine = Machine(monkeypatch, idle_cores=1)
    machine.tell("begin")
    machine.run_until(0.25)
    machine.idle_cores = 0
    assert machine.run_until(100) == [("step", 0.25)]


def test_a_single_core_is_spare_if_it_stays_idle_but_not_while_the_disk_is_read(monkeypatch):
    machine = Machine(monkeypatch, idle_cores=1, cores=1)
    machine.tell("begin")
    machine.run_until(1.5)
    machine.idle_cores = 0
    assert not machine.run_until(30)
    machine.idle_cores = 1
    assert machine.run_until(33)[0] == ("step", 32.5)


@pytest.mark.parametrize(
    ("idle_cores", "quota", "used_cores", "is_spare"),
    [
        (2, 1, 1, False),
        (2, 1.5, 1, False),
        (2, 2, 1, True),
        # Other containers keep the host busy.
        (1, 2, 1, True),
        (0, 2, 1, False),
        # Slurm's allotment has no meter.
        (2, 2, None, True),
        (2, 1, None, False),
        (1, 2, None, False),
    ],
)
def test_an_idle_core_is_spare_only_within_the_quota(idle_cores, quota, used_cores, is_spare, monkeypatch):
    machine = Machine(monkeypatch, idle_cores)
    machine.quotas = lambda: [CpuQuota(quota, used_cores and used_cores * machine.clock)]
    machine.helper = helper._Helper()
    machine.tell("begin")
    assert bool(machine.run_until(10)) == is_spare


def test_runs_that_had_to_wait_are_sent_in_order_and_once(monkeypatch):
    machine = Machine(monkeypatch, idle_cores=0)
    for name in "abc":
        machine.tell("begin", name)
        machine.run_until(machine.clock + 20)
        machine.tell("end", name)
    # One that ended over a minute ago is sent whatever the pace.
    assert machine.run_until(90) == [("a", 80.25)]
    machine.helper._sinks.sync_all()
    assert [name for name, _ in machine.work] == ["a", "b", "c"]
