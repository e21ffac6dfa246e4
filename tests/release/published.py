"""The hashes that each release published for its samples. Add to them, and never change one."""

TOURNAMENTS = {
    ("1.0.0", "sqlite"): {
        "timed-done": {
            "commitment": "d1f452146a41ffccb4fb9d481af6cbf104cbce084d3b2e23a0849453d84c249d",
            "digest": "1446cd9d2e4479f92047f1fb740077e55af8f89569d08e147e39938685df983d",
        },
        "tries-done": {
            "commitment": "de675fb572cee6d65ef3356589c9b9e2e3ff364c430c8d1efc54daccd6e3ea2d",
            "digest": "6b58865d151a795e1635b5ecb8d9f68dd1bc249696ed211a4942d61f31a5dea3",
        },
        "open-done": {"digest": "b806143ad89ad6cbb625284ae6cb3f461e9218d4b27fae106c00ac7ae0522b21"},
    },
    ("1.0.0", "postgres"): {
        "timed-done": {
            "commitment": "5ccfe8218f4cdeafa35ad76e5057085915194f49e265171b911f7c32c94715cf",
            "digest": "e7883cefd517ed0e0917c893b3221f713f462c680c321fa777d18d1c5856b1c3",
        },
        "tries-done": {
            "commitment": "9198f54faefe6d223256beac1b798d3d7f1c1dec7f90cfe0ca951dc90169a730",
            "digest": "f52481be1622e2d60f7567db87c9f1a8b395f2e6603531661cb4d04d03f6816f",
        },
        "open-done": {"digest": "0ea4e401bb6be66db14d1093ccd2b1eda50ad6c13c59723eec864e4840379be4"},
    },
    ("1.1.0", "sqlite"): {
        "timed-done": {
            "commitment": "e76ea7513c9afef4a94892f2e31f3cc1e3c7b0c0212e9eeee30133199368390f",
            "digest": "fff3a9679fe89a9ea214b670189d3f9318c063339de70247994975a883de1dec",
            "record": "425ee2e651b8753514ccee71fecdfb6a7b6351a47cf0ce1027aa75734cd92560",
        },
        "tries-done": {
            "commitment": "17a267a4f8b2c8040d1178007ee5771bc54a4f85b6392cc4f7883b7f575f437b",
            "digest": "439e5f8fa7b6be21628a24c1f916f1fb634399a656bb61542e8193d3644c01f2",
            "record": "890457fc038d7104708988dd1890c0b048338f60a58f34994b3d7580ee59bd60",
        },
        "open-done": {
            "digest": "4da0a992b12f5f5beb7cca001e21cace1bd926db27fadf360bdafaf52632fd09",
            "record": "4b140a0a6bd9bd99a3bf457cc155f6ab6241b88bf5e8ebbc517ba2c693a4bb14",
        },
        "league-done": {
            "commitment": "5e5d1abbc043ea7f4f75ef62142ab2871cb42b2cf37b7d1290ec606094159392",
            "digest": "22db7f841bc4049d7efff0e1a83ca08e43a3d3b1e47bfa83e0524a16156fb3b2",
            "record": "41fb24a448377f81c163deb02cd6b5fe65e3cd498dd3cc5872d39ae5cdb1e600",
        },
        "short-done": {
            "commitment": "80c534060fda2ec6f35406a1b60742ab37320e35b82573637e0b3b7c780ed8cf",
            "digest": "6a60a37402e32b394245ed411f421374b5009a34872fa3289e86408eaa921b7c",
            "record": "b5f5bd015d7bc051822c7506b73f11c9f87172e5547e892b554836e5e36fa3b6",
        },
        "league": {
            "commitment": "f49f1de747f9f6511a5262ce332ea459133c0b0916c8c3eaaac69cebda0b218a",
            "record": "eb677dc439ec5a098ac8167a8216f7afab42e79fbc5429fd80c23e7973dd506e",
        },
    },
    ("1.1.0", "postgres"): {
        "timed-done": {
            "commitment": "c87583f828ce641c78ea025fb01a1d5dd421133e054f06fe619cea84866f165d",
            "digest": "65f22f74b2fdbfcecd134f233d385b9c5ddb44606515cae2679ae699bf9daf82",
            "record": "48cb06222310c3d6a643e6daaaa16a918aaecfe9508a1e5b0e7cf83deb487920",
        },
        "tries-done": {
            "commitment": "5061b4f1c07d3924fbae4999bcb21867c8bc6e860520dad1c210e384aec0ce87",
            "digest": "fe3bc6acea0f391b12351a7ea1de83dcd7749636b7c646dda8b6f17bd5b86c98",
            "record": "62d9dda840cc3143067a16f8845558d5c00b86ccfad71a622d1b9d52c241fb27",
        },
        "open-done": {
            "digest": "19ed246ea9beaa56304dbaa348ee5395383153f8a97176a18c46c11148e20208",
            "record": "2535b62695355dcbbeb88746a3eb7fa6b41f82d124392e9ebea8fc5330d03be7",
        },
        "league-done": {
            "commitment": "11411aecd0efc18c7896405bb603129232169ab53016121cd5f6271d924f453b",
            "digest": "0ced7d316900258835abee6bcb6306f7f8f5e41c42bce1d4528c4f6ed24accb1",
            "record": "79a9ec3e2f6594cdc1e915cd84dc39e356ab463a04a46933588c99c440bd24eb",
        },
        "short-done": {
            "commitment": "7d34656b0d6aff73b54fa64424cad39e501f7ef23642120ffc805f5f15cb7099",
            "digest": "f8777c6b55aacb6437cf1ac5bbd992939e38e89607df55f204e23537fa6bb326",
            "record": "e00ca7d71054c135b8fa9986612afb0de47328677fdb5a4671e224fc06373118",
        },
        "league": {
            "commitment": "43bb550821abd926ec3b7e20dc8e93b290ee7e7c6f397a055b4ae0056d6f8400",
            "record": "d79ed7b7ba0c3c2b813232c9409ef5823e3d6336c5f40df28c53fbac86c4ad51",
        },
    },
}

# The digests of folders that no server made.
FOLDERS = {
    ("1.0.0", "marks"): "2786c97b46bffecbce9f42be7c0ed93e33d8757088dbdf3a8c9b1db040c18af6",
    ("1.1.0", "marks"): "cb4dcc5f3c478803d687d11798698951fb2cfd68dc74da013674cac38140060c",
    ("1.1.0", "judged/results"): "d19653dda11c32d2365b4fe8456f3e8ba13920c4e8d91a88346c04bd4b0584d3",
}
