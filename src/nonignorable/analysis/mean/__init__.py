"""How far a mean or a proportion could move under nonignorable nonresponse."""
