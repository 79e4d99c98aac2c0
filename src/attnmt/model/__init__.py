"""The networks in plain torch, the protocol that they follow, and the folder that stores one."""
