"""This package finds how far a mean or a proportion could move under nonignorable nonresponse."""
