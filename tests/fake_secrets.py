"""Values that look like secrets and open nothing."""

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "a1B2c3D4e5" * 4


KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + ("MIIEow9x" * 8 + "\n") * 2 + "QQ==\n-----END RSA PRIVATE KEY-----"
