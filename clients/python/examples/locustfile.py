"""Each user types on a console of its own: locust -f locustfile.py --consoles consoles.txt"""

from locust import between, task

from spicectl.locust import ConsoleUser


class Typist(ConsoleUser):
    wait_time = between(0.5, 1.5)

    @task
    def type_and_erase(self) -> None:
        self.probe("a")
        self.probe("backspace")
