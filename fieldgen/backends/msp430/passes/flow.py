"""Minimum-cost flow by successive shortest paths, on a graph whose edges all lead to higher-numbered nodes."""

from heapq import heappop, heappush

_UNREACHED = 1 << 62


class Network:
    """Flow runs from node 0 to the last node."""

    def __init__(self, nodes: int) -> None:
        self._leaving: list[list[int]] = [[] for _ in range(nodes)]
        # Edge e and its reverse, e ^ 1.
        self._head: list[int] = []
        self._room: list[int] = []
        self._cost: list[int] = []
        self._potential: list[int] = []
        self._path: list[int] = []

    def connect(self, tail: int, head: int, cost: int, capacity: int = 1) -> int:
        edge = len(self._head)
        self._leaving[tail].append(edge)
        self._leaving[head].append(edge + 1)
        self._head += (head, tail)
        self._room += (capacity, 0)
        self._cost += (cost, -cost)
        return edge

    def carries(self, edge: int) -> bool:
        return self._room[edge ^ 1] > 0

    def find_path(self) -> int:
        """The cost of sending one more unit."""
        potential = self._potential = self._potential or self._distances_without_flow()
        heads, room, costs = self._head, self._room, self._cost
        distance = [_UNREACHED] * len(potential)
        self._path = arrival = [-1] * len(potential)
        distance[0] = 0
        queue, sink = [(0, 0)], len(potential) - 1
        while queue:
            reached, node = heappop(queue)
            if node == sink:
                break
            if reached > distance[node]:
                continue
            reached += potential[node]
            for edge in self._leaving[node]:
                if room[edge]:
                    head = heads[edge]
                    further = reached + costs[edge] - potential[head]
                    if further < distance[head]:
                        distance[head], arrival[head] = further, edge
                        heappush(queue, (further, head))
        length = distance[sink]
        self._potential = [
            old + (new if new < length else length) for old, new in zip(potential, distance, strict=True)
        ]
        return self._potential[sink]

    def send(self) -> None:
        """One unit along the path last found."""
        node = len(self._leaving) - 1
        while node:
            edge = self._path[node]
            self._room[edge] -= 1
            self._room[edge ^ 1] += 1
            node = self._head[edge ^ 1]

    def _distances_without_flow(self) -> list[int]:
        distance = [0] + [_UNREACHED] * (len(self._leaving) - 1)
        for node, edges in enumerate(self._leaving):
            for edge in edges:
                if self._room[edge]:
                    head = self._head[edge]
                    distance[head] = min(distance[head], distance[node] + self._cost[edge])
        return distance
