"""A contract for import-linter. Its own `acyclic_siblings` takes a folder for one module, and so refuses far more."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class NoCircles(Contract):
    """Imports inside functions and under TYPE_CHECKING count too."""

    def check(self, graph, verbose):
        try:
            TopologicalSorter({name: graph.find_modules_directly_imported_by(name) for name in graph.modules}).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(reversed(check.metadata["circle"])))
