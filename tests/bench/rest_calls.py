"""The account calls of clients and account managers."""

from calling import Member, call, create, look_up, number
from session import require
from simhost import SimHost
from stopwatch import median_ms, seconds_of

REPEATS = 15


def calls(server):
    project = server.project
    member = Member(project)
    host = SimHost(project.url, member.key)
    host.contact()
    host.close()
    token = member.column("feed_token")
    actions = {
        "create_account": lambda n: create(project, f"joiner{n}@example.org"),
        "lookup_account": lambda n: look_up(project, member.email),
        "am_get_info": lambda n: member.info(),
        "am_set_info": lambda n: member.set(name=f"Name {n}"),
        "am_set_host_info": lambda n: call(project, "am_set_host_info", account_key=member.key,
                                           hostid=host.host_id, venue=f"venue{n}"),
        "notices": lambda n: member.feed(token),
    }

    def succeed(name, n):
        require(number(actions[name](n)) == 0, f"{name}.php failed")

    for name in actions:
        yield median_ms(f"{name}.php", [seconds_of(succeed, name, n) for n in range(REPEATS)])
