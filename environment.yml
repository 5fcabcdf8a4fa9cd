# From this folder: conda env create -f environment.yml && conda activate fnlab
# Instructors then add their tools: pip install -e ".[grading]"
name: fnlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cloudpickle>=3
  - cycler>=0.12
  - ipython>=8.20,<10
  - ipywidgets>=8.1,<9
  - joblib>=1.4
  - jupyter_server>=2.14,<3
  - jupyterlab>=4.4,<5
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - nbformat>=5.10,<6
  - networkx>=3.3
  - notebook>=7.2,<8 # required by nbgrader; it constrains the version of jupyterlab
  - numpy>=2.2.2
  - openpyxl>=3.1
  - packaging>=24
  - pandas>=2.2.3
  - pillow>=10.4
  - platformdirs>=4
  - pooch>=1.8
  - psutil>=5.9.4
  - pygments>=2.18,<3
  - rdata>=0.11
  - scikit-learn>=1.6
  - scipy>=1.15
  - threadpoolctl>=3.1
  - tornado>=6.4.1,<7
  - tqdm>=4.66
  - traitlets>=5.14,<6
  - pip
  - pip:
      - --editable . # fnlab, with py-landlock and nbgrader 0.9.6, which conda-forge lacks
