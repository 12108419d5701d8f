import taskman
from taskman import errors


def test_each_public_name_loads():
    assert "sync" in taskman.__all__
    assert [getattr(taskman, name).__name__ for name in taskman.__all__] == taskman.__all__


def test_every_error_is_public():
    assert {name for name, each in vars(errors).items() if isinstance(each, type)} <= set(taskman.__all__)
