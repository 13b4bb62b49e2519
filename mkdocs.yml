site_name: desdeo_lemoo
site_description: Interactive multiobjective optimisation for DESDEO in few evaluations
strict: true
hooks: [docs/front_pages.py]
exclude_docs: "*.py*"

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Begin: [simulations.md, laboratory.md, desdeo.md]
  - Decide: [explanations.md, page.md, command.md, ranking.md]
  - Harder problems: [slow-simulations.md, reliability.md]
  - Look up: [problems.md, tables.md, protocol.md, settings.md, saved-runs.md, reference.md, glossary.md]
  - Compare: [performance.md, studies.md, differences.md]
  - Change the code: [architecture.md, search.md, changelog.md]
