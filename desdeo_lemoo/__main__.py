from desdeo_lemoo.ui.cli import main

main()
