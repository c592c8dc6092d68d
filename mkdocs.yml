# The manual's site. `./bootstrap docs` builds it, and `mkdocs serve` shows it with search.
site_name: fusel
site_description: Array mathematics on GPUs, in ordinary C++
site_dir: build/site
strict: true
use_directory_urls: false # so that the built pages also open as files

theme:
  name: material
  font: false # the site loads nothing from other hosts
  features:
    - navigation.sections
    - navigation.top
    - search.highlight
extra_css:
  - site.css

plugins:
  - search:
      # Also splits at the punctuation of C++, so that `sum` finds `lazy::sum(x)`.
      separator: '[\s\-,.:()]+'
hooks:
  - tests/manual/check_links.py

markdown_extensions:
  - tables
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences

nav:
  - Home: index.md
  - Installing: installing.md
  - Guides:
      - guides/getting-started.md
      - guides/from-numpy.md
      - guides/how-a-statement-runs.md
      - guides/whole-programs.md
      - guides/stencils.md
      - guides/dense-systems.md
      - guides/sparse-systems.md
      - guides/derivatives.md
      - guides/particles.md
      - guides/several-devices.md
      - guides/existing-program.md
      - guides/debugging.md
      - guides/why-is-it-slow.md
      - migrating.md
      - pitfalls.md
  - Reference:
      - Index: reference/index.md
      - reference/contexts.md
      - reference/environment.md
      - reference/errors.md
      - reference/containers.md
      - reference/kernels.md
      - reference/expressions.md
      - reference/math.md
      - reference/views.md
      - reference/functions.md
      - reference/types.md
      - reference/reductions.md
      - reference/algorithms.md
      - reference/statistics.md
      - reference/random.md
      - reference/signals.md
      - reference/files.md
      - reference/dense.md
      - reference/linalg.md
      - reference/sparse.md
      - reference/solvers.md
      - reference/derivatives.md
      - reference/odeint.md
      - reference/mpi.md
      - glossary.md
  - Background:
      - performance.md
      - architecture.md
      - architecture-of-programs.md
      - extending.md
      - drivers.md
      - testing.md
