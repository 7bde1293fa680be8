# The book's order. build_site.py adds the experiments and the library.
site_name: csdi_nb
use_directory_urls: false
theme:
  font: false
  features: [navigation.footer, navigation.prune, navigation.sections, content.code.copy]
extra_css: [site.css]
markdown_extensions:
  - tables
  - md_in_html
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}
  - toc: {permalink: true}

nav:
  - Start:
      - Overview: README.md
      - Tour: nbs/index.md
  - Theory:
      - nbs/theory/1_model.md
      - nbs/theory/2_identifiability.md
      - nbs/theory/3_robustness.md
      - nbs/theory/4_invertibility.md
      - nbs/theory/5_limits.md
      - nbs/theory/6_conditional_shift.md
      - nbs/theory/7_unequal_populations.md
      - nbs/theory/8_feature_space.md
      - nbs/theory/carrying.md
      - nbs/theory/hutchinson.md
      - nbs/theory/estimator_floor.md
  - Methods:
      - nbs/book/csdi.md
      - nbs/book/translator.md
      - nbs/book/aligner.md
      - nbs/book/cxvae.md
      - nbs/book/baselines.md
      - docs/method.md
  - Your own data:
      - docs/own_data.md
      - nbs/tutorials/photographs.md
      - nbs/tutorials/images.md
      - nbs/tutorials/single_cells.md
      - nbs/tutorials/sites.md
      - nbs/tutorials/own_generator.md
      - nbs/tutorials/own_method.md
      - docs/photographs.md
      - docs/translator.md
      - docs/tables.md
      - docs/groups.md
      - docs/penalty.md
      - docs/own_model.md
      - docs/formats.md
  - Reproduction:
      - docs/reproduction.md
      - docs/stylegan.md
      - docs/performance.md
      - Datasets: data/README.md
  - Reference:
      - docs/usage.md
      - docs/api.md
      - docs/glossary.md
      - docs/references.md
      - docs/contributing.md
      - CHANGELOG.md
