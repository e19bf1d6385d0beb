import threading

from kernelglass.web.server import turns


def test_threads_wait_for_a_turn_but_not_for_ever(monkeypatch):
    turn, entered = turns.Turn(), threading.Event()

    def take():
        with turn:
            entered.set()

    monkeypatch.setattr(turns, "_PATIENCE_SECONDS", 60)
    with turn:
        threading.Thread(target=take).start()
        assert not entered.wait(0.05)
    assert entered.wait(30)

    entered.clear()
    monkeypatch.setattr(turns, "_PATIENCE_SECONDS", 0.01)
    with turn:
        threading.Thread(target=take).start()
        assert entered.wait(30)
