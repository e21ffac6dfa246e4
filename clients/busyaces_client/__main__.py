from busyaces_client.cli import main

if __name__ == "__main__":
    main(prog_name="busyaces")
